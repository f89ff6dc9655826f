"""Chat models: any litellm model, and the built-in ones that run on this device."""
