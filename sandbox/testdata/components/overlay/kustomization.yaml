configMapGenerator:
  - name: from-overlay
    literals: [state=generated]
    options: {disableNameSuffixHash: true}
