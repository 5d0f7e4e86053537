"""Tables: where their cells come from, which row is the header, and what the columns of each kind of export mean."""
