"""What every app stands on: durable jobs, the mail outbox, outbound HTTP and text handling."""
