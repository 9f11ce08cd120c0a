"""Records and artifacts, in an S3 bucket or a folder."""
