from .classes import generate as generate
