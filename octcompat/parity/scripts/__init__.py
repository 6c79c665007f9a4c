"""Recording a script's calls in Octave, replaying them in Python, and judging each."""
