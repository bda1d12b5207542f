"""What the models of DeepInf (Qiu and colleagues, KDD 2018) share: instances, their files, networks and training."""
