"""Excel, LibreOffice Calc and batch runs. Hosts only translate values."""
