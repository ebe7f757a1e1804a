FROM node:24-slim
WORKDIR /app
ENV NODE_ENV=production
COPY package.json package-lock.json ./
COPY vendor vendor
RUN npm ci --omit=dev --ignore-scripts --cache .npm && rm -r .npm
COPY src src
# Kubernetes can tell only from a number that this is not root.
USER 1000:1000
# The Deployment adds the flags.
ENTRYPOINT ["node", "node_modules/evenkeel/dist/cli/main.js", "run", "src/operator.ts"]
