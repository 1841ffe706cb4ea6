_base_ = ["./splits.py"]
data = dict(type="Halves", root="Fields/EPFLRoads")
channels = 3
polarity = "dark"
traced = ["satImage_035"]
