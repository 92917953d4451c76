"""Attendance: who was there on which day, and for how many hours."""
