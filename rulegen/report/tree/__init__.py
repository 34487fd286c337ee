"""One decision tree as the library hands it out, as text and as a picture."""
