"""The one compiled tree grower, which works on integer codes."""
