"""The tools of C, C++ and Swift."""
