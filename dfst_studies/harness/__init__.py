"""What every study shares: jobs, sweeps, records, verifying and shipping."""
