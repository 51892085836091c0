"""The HTTP side of the console: who gets in, the routes and the WebSocket."""
