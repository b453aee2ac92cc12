//! Gardens whose cost follows the number of hosts, not of plants.
