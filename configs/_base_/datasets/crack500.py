_base_ = ["./splits.py"]
data = dict(type="Halves", root="Fields/Crack500")
channels = 3
polarity = "dark"
traced = ["20160222_115233_641_361"]
