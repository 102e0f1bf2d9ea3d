"""What is in a table, what needs care, and the pipeline that follows from that."""
