"""Exercises that check themselves: small cases for each lesson, with their answers."""
