"""Encoders: networks that turn a clip into an embedding."""
