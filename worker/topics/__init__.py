"""Reading a topic study's table and files, and laying out its jobs."""
