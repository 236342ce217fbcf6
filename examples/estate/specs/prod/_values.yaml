stage: {name: prod, minSize: 3, maxSize: 12, officeHours: false}
