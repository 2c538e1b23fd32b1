tests = ['ladder', 'ledger', 'proc_text', 'shares']
targets = ['crowd', 'far_stacks', 'sandbox', 'shares']
