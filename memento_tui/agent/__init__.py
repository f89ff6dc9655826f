"""The planner-executor loop. Chat models, tools and cases are injected through `protocols`."""
