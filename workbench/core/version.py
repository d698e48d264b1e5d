"""The product's version, which sessions and stored files record."""

VERSION = "0.2.0"
