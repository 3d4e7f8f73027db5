void require('./lab.cjs')(require('cenotaph')).then((found) => console.log(JSON.stringify(found)));
