"""Every run is recorded, and a person reviews it afterwards."""
