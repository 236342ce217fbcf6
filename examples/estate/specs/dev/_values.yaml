stage: {name: dev, minSize: 1, maxSize: 2, officeHours: true}
