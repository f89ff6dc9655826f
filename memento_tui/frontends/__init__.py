"""Front ends call the assistant and render a run's events."""
