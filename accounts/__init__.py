"""Users, their profiles, registration and API tokens."""
