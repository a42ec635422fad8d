"""Learning from a table that does not fit in memory.

A first pass draws a sample, which stands in for the table: it types the columns, chooses the encoding and
supplies the held-out rows. A second pass encodes the other rows and deals them at random into pieces. Each
member then learns from one piece after another.
"""
