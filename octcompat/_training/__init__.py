"""What every trainer shares: solvers, failed fits, progress, and the face of a trained network."""
