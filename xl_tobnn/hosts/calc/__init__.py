"""LibreOffice Calc: Basic wrappers call a bridge inside LibreOffice, which calls a worker in our Python."""
