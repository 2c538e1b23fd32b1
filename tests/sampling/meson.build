tests = ['ladder', 'ledger', 'proc_text', 'shares']
targets = ['brief_parent', 'crowd', 'far_stacks', 'late_exec', 'sandbox', 'shares']
