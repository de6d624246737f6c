"""Priors on partitions. Each is two weights, from which all else here is derived."""
