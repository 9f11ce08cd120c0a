"""Tables as historians and spreadsheets export them."""
