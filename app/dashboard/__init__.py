"""The dashboard, in Dash."""
