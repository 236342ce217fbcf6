stage: {name: staging, minSize: 2, maxSize: 4, officeHours: true}
