"""How sure a number is. `dispatch` picks the method, and the other modules hold the methods."""
