"""What needs no history to be refused: the human's side of the guard, and the commit policy."""
