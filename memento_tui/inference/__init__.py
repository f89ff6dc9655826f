"""Every pretrained model that runs on this device. Asynchronous callers use `client`."""
