"""From what the user asks for to finished runs."""
