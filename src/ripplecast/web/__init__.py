"""The web app and the HTTP API. Routes check their input, call the Python API and return its answer as JSON."""
