tests = ['ladder', 'ledger', 'proc_text', 'shares']
targets = ['crowd', 'far_stacks', 'late_exec', 'sandbox', 'shares']
