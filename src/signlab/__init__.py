"""A lab for sign language recognition from few examples."""
