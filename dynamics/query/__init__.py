"""What is asked: of which agents, about which rounds, and at what cost."""
