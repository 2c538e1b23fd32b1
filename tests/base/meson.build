tests = ['text']
