"""Searching for settings on validation data, for transfer studies and topic studies alike."""
