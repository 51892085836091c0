"""The methods, behind one small interface."""
