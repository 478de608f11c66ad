"""The tobnn command."""
