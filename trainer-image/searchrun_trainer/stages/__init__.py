"""What a request asks for: preparing, a trial, or finishing. None knows which task it serves."""
