//! Ticks batched by type under budgets, with priorities computed on worker threads.
