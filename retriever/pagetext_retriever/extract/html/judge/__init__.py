"""What a page is: see `verdict.py`. Nothing is imported here, since the serving process uses notices and addresses."""
